"""`scrapy doctor`, aimed at a server of the test's own."""


def doctor(work, start, *options, file="sample.zip", env=None, **values):
    """A keyword in capitals is a setting, and any other an argument."""
    values = {"start_url": getattr(start, "start_url", start), "DOWNLOAD_DELAY": 0, "RETRY_TIMES": 0} | values
    pairs = [part for name in values for part in ("-s" if name.isupper() else "-a", f"{name}={values[name]}")]
    return work.run("doctor", *options, *pairs, "-o", work.path / file, env=env)

"""Errors whose message is written for the user: the cause, then the next step."""


class MoluchError(Exception):
    """The job cannot be done. Commands print the message and exit 1."""


class WrongUsage(MoluchError, ValueError):
    """An argument, setting or file that the user gave is wrong. Commands print the message and exit 2."""


class ExtraMissing(MoluchError):
    def __init__(self, cause: str, extra: str) -> None:
        # pip takes the extra from the installed project, so this needs no checkout.
        super().__init__(f'{cause} Install it with `pip install "moluch-crawler[{extra}]"`.')

import { notFound } from "next/navigation";
import { batch } from "../../batch";
import More from "../../more";
import { journal, wait } from "../../data";
import { Late, Slow } from "../../late";

async function Contents({ id, limit }) {
  await wait(30);
  const issue = journal().issues.find((issue) => String(issue.id) === id) ?? notFound();
  const articles = journal().articles.filter((article) => article.issue === issue.id);
  const way = journal().showsMoreBy[issue.id];
  if (way) {
    const first = await batch(issue.id, 0, Number(limit) || undefined);
    return <><h1>Молодой учёный {issue.label}</h1><More issue={issue.id} way={way} first={first} /></>;
  }
  return (
    <>
      <h1>Молодой учёный {issue.label}</h1>
      <table>
        <tbody>
          {articles.map(({ id, path, title }, n) => (
            // The last rows come first.
            <Slow key={id} ms={120 - 10 * n}><tr><td><a href={path}>{title}</a></td></tr></Slow>
          ))}
        </tbody>
      </table>
    </>
  );
}

export default async function Issue({ params, searchParams }) {
  return <Late ms={0}><Contents id={(await params).issue} limit={(await searchParams).limit} /></Late>;
}

// Another publisher's page: nearly all that it tells is in its metadata, which comes last.
import { articleOf, wait } from "../../data";
import { Late } from "../../late";

export async function generateMetadata({ params }) {
  await wait(90);
  const { title, authors, year, keywords } = articleOf((await params).id);
  const other = {
    citation_title: title,
    citation_author: authors.map(({ name }) => name),
    citation_publication_date: String(year),
    citation_journal_title: "Вестник",
    citation_keywords: keywords.join("; "),
  };
  return { title, description: null, other };
}

export default async function Paper({ params }) {
  const { title, abstract } = articleOf((await params).id);
  return <article><h1>{title}</h1><Late ms={30}><h2>Аннотация</h2><p>{abstract.join(" ")}</p></Late></article>;
}

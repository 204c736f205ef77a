import { journal } from "../data";
import { Late } from "../late";

export default function Papers() {
  const papers = journal().articles.filter((article) => article.isPaper);
  return <Late ms={30}>{papers.map(({ id, title }) => <p key={id}><a href={`/papers/${id}`}>{title}</a></p>)}</Late>;
}

"use server";
import { journal } from "./data";

export async function batch(issue, from, size = 3) {
  const all = journal().articles.filter((article) => article.issue === issue);
  const rows = all.slice(from, from + size).map(({ id, path, title }) => ({ id, path, title }));
  return { rows, hasMore: from + size < all.length };
}

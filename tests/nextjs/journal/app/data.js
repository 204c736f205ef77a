import { readFileSync } from "node:fs";

// tests/nextjs/contents.py writes it.
export const journal = () => JSON.parse(readFileSync(/* turbopackIgnore: true */ process.env.JOURNAL, "utf8"));
export const articleOf = (id) => journal().articles.find((article) => String(article.id) === id);
export const wait = (ms) => new Promise((done) => setTimeout(done, journal().streams ? ms : 0));

import { notFound, permanentRedirect, redirect } from "next/navigation";
import { articleOf, journal, wait } from "../../../data";
import { Late, Slow } from "../../../late";
import Widget from "../../../widget";

export async function generateMetadata({ params }) {
  await wait(60);
  const article = articleOf((await params).id);
  return article ? { title: `${article.title} | Статья в журнале «Молодой ученый»` } : {};
}

const names = (people) =>
  people.map(({ id, name }, n) => <span key={n}>{n > 0 && ", "}{id ? <a href={`/authors/${id}`}>{name}</a> : name}</span>);

const asked = new Set();

async function Trouble({ article, children }) {
  await wait(40);
  const isFirst = !asked.has(article.id);
  asked.add(article.id);
  if (article.trouble === "fails" || (article.trouble === "fails once" && isFirst)) throw new Error("no database");
  if (article.trouble === "withdrawn") notFound();
  if (article.trouble === "moved") redirect(article.movedTo);
  if (article.trouble === "moved for good") permanentRedirect(article.movedTo);
  return children;
}

function partsOf(article) {
  const lines = [
    ...article.abstract.map((text) => <p><i>{text}</i></p>),
    article.keywords.length > 0 && <p><b><i>Ключевые слова:</i></b> <i>{article.keywords.join(", ")}</i></p>,
    article.abstractEn && <p><i>{article.abstractEn}</i></p>,
    article.keywordsEn.length > 0 && <p><b><i>Keywords:</i></b> <i>{article.keywordsEn.join(", ")}</i></p>,
    ...article.body.map((text) => <p>{text}</p>),
    article.references.length > 0 && <><p>Литература:</p><ol>{article.references.map((text) => <li key={text}>{text}</li>)}</ol></>,
  ];
  const similar = journal().articles.find((other) => other.id !== article.id && !other.trouble);
  return {
    lines,
    title: <h1>{article.title}</h1>,
    byline: (
      <>
        <div>{names(article.authors)}</div>
        {article.supervisors.length > 0 && <div><span>Научный руководитель{":"}</span> {names(article.supervisors)}</div>}
      </>
    ),
    facts: <div><div>{article.section}</div><div>{article.published}</div><div>3</div><button>Поделиться</button></div>,
    citation: <section><div>Библиографическое описание</div><div>{article.citation}</div></section>,
    body: <Trouble article={article}><div>{lines}</div></Trouble>,
    terms: article.terms.length > 0 && <div><b>Основные термины</b> <i>(генерируются автоматически)</i>: {article.terms.join(", ")}.</div>,
    similar: <div><h2>Похожие статьи</h2><h3><a href={similar.path}>{similar.title}</a></h3></div>,
  };
}

const ARRANGEMENTS = {
  parts: ({ title, byline, facts, citation, body, terms, similar }) => (
    <>
      <article>{title}<Late ms={90}>{byline}</Late>{facts}{citation}<Late ms={0}>{body}</Late>{terms}</article>
      <Late ms={20}>{similar}</Late>
    </>
  ),
  segments: ({ title, byline, facts, citation, body, terms, similar }) => (
    <Late ms={20}>
      <article>{title}<Slow ms={120}>{byline}</Slow>{facts}{citation}<Slow ms={50}>{body}</Slow>{terms}</article>
      <Late ms={40}>{similar}</Late>
    </Late>
  ),
  nested: ({ title, byline, facts, citation, body, terms }) => (
    <Late ms={20} fallback={<Late ms={300}><h1>Открываем статью</h1></Late>}>
      <article>
        {title}
        <Late ms={50}>{byline}<Late ms={110}>{facts}<Late ms={80}>{citation}{body}</Late></Late></Late>
        {terms}
      </article>
    </Late>
  ),
  // Nothing here is slow: React sends a boundary apart for its size alone.
  long: ({ title, byline, facts, citation, lines, terms }) => (
    <article>{title}{byline}{facts}{citation}<Late ms={0}><div>{lines}</div></Late>{terms}</article>
  ),
  // A style sheet makes the instruction $RR, and each kind of parent has its own kind of segment.
  figures: ({ title, byline, facts, citation, body, terms }) => (
    <Late ms={20}>
      <link rel="stylesheet" href="/article.css" precedence="default" />
      <svg><Slow ms={60}><title>Логотип</title><circle r="1" /></Slow></svg>
      <article>{title}{byline}{facts}{citation}{body}{terms}</article>
      <aside>
        <table>
          <colgroup><Slow ms={70}><col /></Slow></colgroup>
          <Slow ms={80}><thead><tr><th>Год</th></tr></thead></Slow>
          <tbody><Late ms={90} fallback={<tr><td>Загрузка…</td></tr>}><tr><Slow ms={130}><td>Все</td></Slow></tr></Late></tbody>
        </table>
        <math><Slow ms={60}><mi>x</mi></Slow></math>
      </aside>
    </Late>
  ),
  widget: ({ title, byline, facts, citation, body, terms }) => (
    <article>{title}{byline}<Widget />{facts}{citation}<Late ms={30}>{body}</Late>{terms}</article>
  ),
  // The test site's text, as an editor's HTML.
  html: ({ title, byline, facts, citation, terms }, article) => (
    <Late ms={20}>
      <article>
        {title}{byline}{facts}{citation}
        <Slow ms={60}><div dangerouslySetInnerHTML={{ __html: article.html }} /></Slow>
        {terms}
      </article>
    </Late>
  ),
};

export default async function Article({ params }) {
  const article = articleOf((await params).id) ?? notFound();
  return ARRANGEMENTS[article.arrangement](partsOf(article), article);
}

import { Suspense } from "react";
import { journal, wait } from "./data";

export const loading = <div className="Sk_a__1"><span>Загрузка…</span></div>;

// Inside a boundary, React sends it as a segment of its own.
export async function Slow({ ms, children }) {
  await wait(ms);
  return children;
}

export function Late({ ms, fallback = loading, children }) {
  return journal().streams ? <Suspense fallback={fallback}><Slow ms={ms}>{children}</Slow></Suspense> : children;
}

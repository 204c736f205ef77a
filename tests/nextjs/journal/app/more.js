"use client";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { useState } from "react";
import { batch } from "./batch";

// Three usual ways to show more. Each Link is prefetched once it is in view.
export default function More({ issue, way, first }) {
  const router = useRouter();
  const [later, setLater] = useState([]);
  const rows = [first, ...later].flatMap((each) => each.rows);

  async function showMore() {
    if (way === "router") return router.push(`?limit=${rows.length + 3}`, { scroll: false });
    const next =
      way === "server action"
        ? await batch(issue, rows.length)
        : await (await fetch(`/api/issues?issue=${issue}&from=${rows.length}`)).json();
    setLater([...later, next]);
  }

  return (
    <>
      <ul>{rows.map(({ id, path, title }) => <li key={id}><Link href={path}>{title}</Link></li>)}</ul>
      {(later.at(-1) ?? first).hasMore && <button onClick={showMore}>Показать ещё</button>}
    </>
  );
}

"use client";
import dynamic from "next/dynamic";

export default dynamic(async () => () => null, { ssr: false, loading: () => <div>Загрузка…</div> });

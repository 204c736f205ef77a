export const dynamic = "force-dynamic";
export const metadata = { title: "Молодой учёный", description: "Издательство «Молодой учёный»" };

export default function Layout({ children }) {
  return (
    <html lang="ru">
      <body>
        <header><p>Журнал выйдет {"2 января"}</p><a href="/archive">Архив</a></header>
        <main>{children}</main>
        <footer>© 2008–2031</footer>
      </body>
    </html>
  );
}

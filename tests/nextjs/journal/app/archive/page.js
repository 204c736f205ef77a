import { journal } from "../data";
import { Late } from "../late";

export default function Index() {
  return (
    <Late ms={30}>
      <h1>Архив номеров</h1>
      {journal().issues.map(({ id, label }) => <div key={id}><a href={`/archive/${id}/`}>{label}</a></div>)}
    </Late>
  );
}

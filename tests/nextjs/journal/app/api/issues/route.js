import { batch } from "../../batch";

export async function GET({ nextUrl: { searchParams } }) {
  return Response.json(await batch(Number(searchParams.get("issue")), Number(searchParams.get("from"))));
}

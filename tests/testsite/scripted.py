"""Issue pages that show some or all of their articles only once a script has run."""

from typing import Literal

Hiding = Literal["button", "scroll", "spinner"]

_CONTROLS = {
    "button": '<button id="c" type="button">Показать ещё</button>',
    "scroll": '<div id="c" class="_s3n7l" style="margin-top: 150vh">Загрузка…</div>',
    "spinner": '<div id="c" class="spinner" role="progressbar"></div>',
}
_TRIGGERS = {
    "button": "control.onclick = more;",
    "scroll": "new IntersectionObserver(seen => seen.some(e => e.isIntersecting) && more()).observe(control);",
    "spinner": "more();",
}
_SCRIPT = """<script>{
const control = document.getElementById("c");
let next = %d, busy = false;
async function more() {
  if (busy) return;
  busy = true;
  const answer = await (await fetch("/api/issues/%d?from=" + next)).json();
  control.insertAdjacentHTML("beforebegin", answer.html);
  next = answer.next;
  if (next === null) control.remove();
  busy = false;
}
%s
}</script>
"""


def control(how: Hiding, issue: int, shown: int) -> str:
    """It fetches the next batch each time, and goes away after the last."""
    return _CONTROLS[how] + _SCRIPT % (shown, issue, _TRIGGERS[how])

// Each box suggests the groups that have been named so far, and shows the group that it gets if it is left blank.
const boxes = [...document.querySelectorAll("[list=group-names]")];
const others = document.getElementById("others");

function refresh() {
  const names = new Set(boxes.map((box) => box.value.trim()).filter(Boolean));
  document.getElementById("group-names").replaceChildren(...[...names].sort().map((name) => new Option(name)));
  for (const box of boxes) box.placeholder = others.value.trim() || "(none)";
}

if (others) {
  others.form.addEventListener("change", refresh);
  refresh();
}

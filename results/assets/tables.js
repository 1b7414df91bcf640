"use strict";

/** Strings among the children become text, never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Moves a cell's content into a button, so that the keyboard reaches it. */
function makeClickable(cell, hint, action) {
  const button = element("button", "", ...cell.childNodes);
  button.title = hint;
  button.addEventListener("click", action);
  cell.append(button);
}

function sortBy(table, header) {
  const isNumeric = header.classList.contains("number");
  const order = header.getAttribute("aria-sort");
  const descends = order ? order === "ascending" : isNumeric;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", descends ? "descending" : "ascending");
  const text = (row) => row.cells[header.cellIndex].textContent;
  const compare = (first, second) => {
    const [one, other] = [first, second].map((row) => parseFloat(text(row).replace("[", "")));
    // A cell without a number goes last in either order.
    if (isNumeric && (isNaN(one) || isNaN(other))) return isNaN(one) - isNaN(other);
    const ascending = isNumeric ? one - other : text(first).localeCompare(text(second), "en", { numeric: true });
    return descends ? -ascending : ascending;
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

for (const table of document.querySelectorAll("table")) {
  // A group's name stands only in its first row, which sorting would leave behind.
  for (const row of table.tBodies[0].rows) {
    if (!row.cells[0].textContent) row.cells[0].textContent = row.previousElementSibling?.cells[0].textContent;
  }
  for (const header of table.querySelectorAll("th")) makeClickable(header, "Sort", () => sortBy(table, header));
}

for (const figure of document.querySelectorAll("figure")) {
  const button = element("button", "", "Save as SVG");
  button.addEventListener("click", () => {
    const source = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const link = element("a", "");
    link.href = URL.createObjectURL(new Blob([source], { type: "image/svg+xml" }));
    link.download = figure.dataset.file;
    link.click();
  });
  figure.append(button);
}

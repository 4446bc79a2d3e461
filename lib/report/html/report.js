// SPDX-License-Identifier: GPL-2.0-only
// Shows a cell's findings in a dialog, and filters the hosts. Without it, cells are plain links.
"use strict";

const dialog = document.querySelector("dialog");
const search = document.querySelector("#hosts input");

function cellTitle(cell) {
  const row = cell.parentElement.querySelector("th span").textContent;
  const column = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent;
  return `${row} \u00d7 ${column}: ${cell.title}`;
}

function showFindings(link) {
  const copies = link.dataset.findings.split(" ").map((number, position) => {
    const copy = document.getElementById(`f${number}`).cloneNode(true);
    copy.removeAttribute("id");
    copy.open = position < 3;
    return copy;
  });
  dialog.querySelector("h2").textContent = cellTitle(link.parentElement);
  dialog.querySelector("div").replaceChildren(...copies);
  dialog.showModal();
}

function filterHosts() {
  const wanted = search.value.trim().toLowerCase();
  for (const row of document.querySelectorAll("#hosts tr[data-hosts]"))
    row.hidden = !row.dataset.hosts.toLowerCase().includes(wanted);
  for (const group of document.querySelectorAll("#hosts tbody"))
    group.hidden = !group.querySelector("tr[data-hosts]:not([hidden])");
  document.getElementById("no-match").hidden =
    Boolean(document.querySelector("#hosts tbody:not([hidden])"));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.dataset.findings) {
    event.preventDefault();
    showFindings(link);
  } else if (link?.closest("tr.group")) {
    document.querySelector(link.hash).open = true;
  } else if (event.target === dialog) {
    dialog.close();
  }
});
search.addEventListener("input", filterHosts);
search.hidden = false;

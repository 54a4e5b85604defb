"use strict";
// A row shows if it has every word, in its text, its data-row or its group's data-group. With data-alone its text does not count.
const words = document.getElementById("words"), client = document.getElementById("client"), shown = document.getElementById("shown");
const folded = text => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

if (words) {
  const groups = [...document.querySelectorAll("[data-group]")].map(group => ({
    group,
    rows: [...group.querySelectorAll("[data-row]")].map(row => ({
      row,
      key: row.dataset.row || row,
      client: row.querySelector(".client")?.textContent.trim(),
      text: folded([group.dataset.group, row.dataset.row, "alone" in row.dataset ? "" : row.textContent].join(" ")),
    })),
  }));
  const filter = () => {
    const wanted = folded(words.value).split(/\s+/), all = new Set(), left = new Set();
    for (const {group, rows} of groups) {
      for (const one of rows) {
        one.row.hidden = !wanted.every(word => one.text.includes(word)) || Boolean(client?.value) && client.value !== one.client;
        all.add(one.key);
        if (!one.row.hidden) left.add(one.key);
      }
      group.hidden = rows.every(one => one.row.hidden);
    }
    shown.value = `${left.size < all.size ? left.size + " of " : ""}${all.size} ${shown.dataset.noun}${all.size === 1 ? "" : "s"}`;
  };
  addEventListener("input", filter);
  // The browser fills the fields in again when the reader comes back.
  addEventListener("pageshow", () => setTimeout(filter));
  words.parentElement.hidden = false;
  filter();
}

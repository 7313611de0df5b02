// The little that the pages need beyond their theme.
"use strict";

// From a disk a browser ignores `download` and shows the notebook's JSON, so a script brings it.
function saveDownload(name, base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  if (link && location.protocol === "file:") {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
  }
});

// What scrolls sideways must be within reach of the keyboard. Nothing else should take a Tab.
function markScrollers() {
  for (const box of document.querySelectorAll("article :is(pre, .table-wrapper, .text_html, .math)")) {
    const scrolls = box.scrollWidth > box.clientWidth + 1;
    if (scrolls) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
}

// A formula in a line of text cannot wrap, so one that is wider than the line gets its own.
function markLongFormulas() {
  for (const formula of document.querySelectorAll("span.math:has(mjx-math)")) {
    const line = formula.parentElement.closest("p, li, summary, td, th, h1, h2, h3, h4");
    formula.classList.toggle("long", formula.querySelector("mjx-math").offsetWidth > line.clientWidth);
  }
}

function fitToWidth() {
  markLongFormulas();
  markScrollers();
}

// A search result may lie behind a click, and typesetting moves it down the page.
function revealTarget() {
  const target = document.querySelector(":target");
  target?.closest("details")?.setAttribute("open", "");
  target?.scrollIntoView({ behavior: "instant" });
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  fitToWidth();
  if (performance.getEntriesByType("navigation")[0].type === "navigate") revealTarget();
  new ResizeObserver(fitToWidth).observe(document.querySelector("article"));
  document.body.dataset.ready = "";
});

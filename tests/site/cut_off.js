// Opens all that is folded, and lists what then sticks out of the screen with no way to scroll to it.
() => {
  document.querySelectorAll("details").forEach((folded) => { folded.open = true; });
  fitToWidth();
  const screen = document.documentElement.clientWidth;
  const faults = document.documentElement.scrollWidth > screen ? ["the page is too wide"] : [];
  const inspect = (box) => {
    const { left, right, width } = box.getBoundingClientRect();
    const overflow = getComputedStyle(box).overflowX;
    const scrolls = ["auto", "scroll"].includes(overflow);
    const clips = overflow === "hidden" && box.scrollWidth > box.clientWidth + 1;
    if (box.matches("mjx-assistive-mml")) return; // for screen readers, and hidden on purpose
    if (clips || (width && (left < -1 || right > screen + 1))) faults.push(box.outerHTML.slice(0, 150));
    else if (!scrolls && !box.matches("mjx-math")) [...box.children].forEach(inspect);
  };
  inspect(document.querySelector("article"));
  return faults;
}

// Gives each static diagram inside a .dl-player its controls and a panel for the current step.
for (const player of document.querySelectorAll(".dl-player")) {
  const rows = [...player.querySelectorAll("summary.dl-row")];
  const [back, next, play] = player.querySelectorAll(".dl-bar button");
  const slider = player.querySelector(".dl-bar input");
  const position = player.querySelector(".dl-bar output");
  const panel = player.querySelector(".dl-panel");
  const diagram = player.querySelector(".dl-diagram");
  let current = 0;
  let timer = null;

  const pause = () => {
    timer = clearInterval(timer);
    play.textContent = "Play";
  };
  // Only the diagram scrolls, so that the buttons stay where they are.
  const reveal = () => {
    const row = rows[current].getBoundingClientRect();
    const box = diagram.getBoundingClientRect();
    if (row.top < box.top + row.height || row.bottom > box.bottom) {
      diagram.scrollTop += row.top - box.top - (box.height - row.height) / 2;
    }
  };
  const show = (wanted) => {
    rows[current].removeAttribute("aria-current");
    current = Math.max(0, Math.min(wanted, rows.length - 1));
    rows[current].setAttribute("aria-current", "step");
    reveal();
    panel.replaceChildren(...rows[current].nextElementSibling.cloneNode(true).childNodes);
    panel.scrollTop = 0;
    slider.value = current + 1;
    position.textContent = `Step ${current + 1} of ${rows.length}`;
    if (current === rows.length - 1) pause();
  };

  back.onclick = () => show(current - 1);
  next.onclick = () => show(current + 1);
  slider.oninput = () => show(slider.value - 1);
  play.onclick = () => {
    if (timer) return pause();
    if (current === rows.length - 1) show(0);
    timer = setInterval(() => show(current + 1), 1200);
    play.textContent = "Pause";
  };
  rows.forEach((row, index) => {
    row.onclick = (event) => {
      event.preventDefault();
      show(index);
    };
  });
  player.querySelector(".dl-bar").hidden = panel.hidden = false;
  show(player.dataset.start - 1);
  // A hidden diagram cannot scroll, so this waits until it is shown.
  new ResizeObserver(reveal).observe(diagram);
}

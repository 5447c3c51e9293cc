// Puts each conversation's diagram into the frame that player.js, which runs next, brings to life.
for (const diagram of document.querySelectorAll(".dl-output > .dl:only-child > .dl-diagram:last-child")) {
  const steps = diagram.querySelectorAll(":scope > details");
  const player = document.createElement("div");
  player.className = "dl-player";
  player.dataset.start = steps[steps.length - 1].querySelector("summary .dl-bad") ? steps.length : 1;
  player.innerHTML = `<div class="dl-bar" hidden>
    <button type="button">Back</button><button type="button">Next</button><button type="button">Play</button>
    <input type="range" min="1" max="${steps.length}" aria-label="Step"><output></output></div>
    <div class="dl-split"><div class="dl-panel" tabindex="0" role="group" aria-label="Details of this step" hidden></div></div>`;
  for (const step of steps) step.open = false;
  diagram.replaceWith(player);
  player.querySelector(".dl-split").prepend(diagram);
}

// What scrolls must be in reach of the keyboard.
for (const box of document.querySelectorAll(".highlight pre, .table-wrapper, .dl-scroll")) box.tabIndex = 0;

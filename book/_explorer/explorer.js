// Ties each explorer's sliders to its charts' signals, and its readouts to the first chart's.
async function startExplorer(box) {
  const places = box.querySelector(".rr-charts").children;
  const embed = (spec, k) => vegaEmbed(places[k], spec, { actions: false, renderer: "svg" });
  const views = (await Promise.all(JSON.parse(box.dataset.specs).map(embed))).map((each) => each.view);

  async function update() {
    for (const slider of box.querySelectorAll("input")) {
      const [value, text] = JSON.parse(slider.dataset.stops)[slider.value];
      slider.parentElement.querySelector("b").textContent = text;
      slider.setAttribute("aria-valuetext", text);
      for (const view of views) view.signal(slider.name, value);
    }
    await Promise.all(views.map((view) => view.resize().runAsync()));
    for (const readout of box.querySelectorAll("[data-signal]"))
      readout.textContent = views[0].signal(readout.dataset.signal);
  }

  // Vega cannot start a run while another is under way.
  box.settled = update();
  box.addEventListener("input", () => (box.settled = box.settled.then(update)));
  box.views = views;
}
addEventListener("load", () => document.querySelectorAll(".rr-explorer").forEach(startExplorer));

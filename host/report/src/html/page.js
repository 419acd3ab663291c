// The page is complete without this. It adds the filters, and opens the card that a link leads to.
const filters = document.querySelector("#filters");
if (filters) {
  const [found, search, status] = filters.children;
  const jobs = [...document.querySelectorAll(".job")].map((job) => ({ job, wasOpen: job.open }));
  const filter = () => {
    const text = search.value.trim().toLowerCase();
    const isActive = Boolean(text || status.value);
    let total = 0;
    for (const { job, wasOpen } of jobs) {
      const path = job.querySelector(".path").textContent;
      let inJob = 0;
      for (const batch of job.querySelectorAll(".batch")) {
        let inBatch = 0;
        for (const row of batch.children) {
          const id = `${path}[${row.firstChild.textContent}]`.toLowerCase();
          row.hidden = !id.includes(text) || Boolean(status.value && !row.querySelector(`.${status.value}`));
          inBatch += !row.hidden;
        }
        batch.hidden = !inBatch;
        batch.style.setProperty("--rows", inBatch);
        inJob += inBatch;
      }
      job.hidden = !inJob;
      job.open = isActive || wasOpen;
      total += inJob;
    }
    found.value = isActive ? `${total.toLocaleString("en")} found` : "";
  };
  filters.addEventListener("input", filter);
  filters.hidden = false;
}

const reveal = (hash) => document.getElementById(hash.slice(1))?.setAttribute("open", "");
addEventListener("click", ({ target }) => target.hash && reveal(target.hash));
reveal(location.hash);

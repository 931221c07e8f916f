const button = /** @type {HTMLButtonElement} */ (document.getElementById("save-fetch"));
const text = /** @type {HTMLInputElement} */ (document.getElementById("text"));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const version = /** @type {HTMLElement} */ (document.getElementById("version"));

/** @returns {Promise<string>} What to tell the user. */
async function save() {
  const response = await fetch(location.pathname, {
    method: "POST",
    headers: { accept: "application/json" },
    body: new URLSearchParams({ text: text.value }),
  });
  if (!response.ok) return `Refused: ${response.status}`;
  version.textContent = (await response.json()).version;
  return "Saved";
}

// Like many real pages, this one does nothing to stop a second click.
button.addEventListener("click", () => {
  status.textContent = "Saving";
  save().then(
    (outcome) => (status.textContent = outcome),
    () => (status.textContent = "No answer"),
  );
});
button.disabled = false;

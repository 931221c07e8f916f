const heard = (source) => new Promise((resolve) => (source.onmessage = ({ data }) => resolve(data)));

export async function workers() {
  await navigator.serviceWorker.register("/site/service.js");
  const service = heard(navigator.serviceWorker);
  (await navigator.serviceWorker.ready).active.postMessage("");
  window.kept = [new Worker("/site/dedicated.js"), new SharedWorker("/site/shared.js")];
  return Promise.all([heard(window.kept[0]), heard(window.kept[1].port), service]);
}

export function socket() {
  const echo = new WebSocket("/socket");
  echo.onopen = () => echo.send("echoed");
  return heard(echo);
}

export function embed(src) {
  return new Promise((resolve) => {
    document.body.append(Object.assign(document.createElement("iframe"), { src, onload: () => resolve() }));
  });
}

export const text = async (path) => (await fetch(path)).text();

export const latitude = () =>
  new Promise((resolve, reject) =>
    navigator.geolocation.getCurrentPosition(({ coords }) => resolve(coords.latitude), reject),
  );

addEventListener("connect", ({ ports }) => ports[0].postMessage("shared"));

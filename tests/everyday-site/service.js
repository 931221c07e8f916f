addEventListener("message", ({ source }) => source.postMessage("service"));

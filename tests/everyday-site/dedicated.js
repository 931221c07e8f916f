postMessage("dedicated");

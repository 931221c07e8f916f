/** Resolves after the first frame that has so many such elements. */
export async function painted(selector: string, count: number): Promise<void> {
  const deadline = performance.now() + 60_000;
  do {
    if (performance.now() > deadline)
      throw new Error(`The page did not come to show ${count} of ${selector}.`);
    await new Promise(requestAnimationFrame);
  } while (document.querySelectorAll(selector).length < count);
  await new Promise((done) => setTimeout(done));
}

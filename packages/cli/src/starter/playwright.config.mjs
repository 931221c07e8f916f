export default {
  testMatch: "*.proof.mjs",
  timeout: 120_000,
  outputDir: "../artifacts/playwright",
  reporter: [["list"], ["laneproof/reporter", { out: "../artifacts/own" }]],
};

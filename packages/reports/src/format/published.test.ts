import { expect, test } from "vitest";
import { publishedSchemas } from "./published.ts";

// After a change to a format, `npx vitest run published --update` rewrites the files.
test.each(publishedSchemas())("schemas/%s is the schema that the code validates with", async (file, text) => {
  await expect(text).toMatchFileSnapshot(`../../../../schemas/${file}`);
});

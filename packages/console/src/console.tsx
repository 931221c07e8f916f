import { render } from "preact";
import { App } from "./app/app.tsx";
import { keepFocus } from "./app/keep-focus.ts";
import { start } from "./host/connection.ts";

render(<App />, document.body);
keepFocus();
void start();

import { render } from "preact";
import { App } from "./app/app.tsx";
import { start } from "./host/connection.ts";

render(<App />, document.body);
void start();

import djangoAdmin from "../../../../presets/django-admin.json" with { type: "json" };
import gitea from "../../../../presets/gitea.json" with { type: "json" };
import jupyterlab from "../../../../presets/jupyterlab.json" with { type: "json" };
import nodeRed from "../../../../presets/node-red.json" with { type: "json" };
import wordpress from "../../../../presets/wordpress.json" with { type: "json" };

/** The files in `presets/`, by name. A test checks each. */
export const BUILT_IN_PRESETS: Readonly<Record<string, unknown>> = {
  wordpress,
  "django-admin": djangoAdmin,
  gitea,
  jupyterlab,
  "node-red": nodeRed,
};

export const BUILT_IN_PRESET_NAMES: readonly string[] = Object.keys(BUILT_IN_PRESETS);

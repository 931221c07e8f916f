import { readdirSync } from "node:fs";
import { join } from "node:path";
import { times } from "./files.harness.ts";

/** The file that each task may upload. */
export const RECEIPT = { name: "receipt.txt", text: "Lamp: 40\n" };

/**
 * One task for each application, written once for both MCP servers.
 *
 * - `signIn` is the address for which the operator keeps the password.
 * - `approval` is the lane's one rule, and `approved` matches the request that it holds. A WebSocket message has none.
 * - `slow` matches the request whose answer is kept back.
 * - `work` is the agent's script. It knows the site's address and the file's path, and all else from results.
 * - `changes` counts each change in the application's own database or files. `approved` is the one that needs a person.
 */
export const TASKS = [
  {
    application: "django-admin",
    signIn: "/admin/login/",
    user: "admin",
    approval: { method: "POST", url: "/admin/shop/order/:id/change/" },
    approved: /^POST \/admin\/shop\/order\//,
    slow: /^POST \/admin\/shop\/refund\/add\//,
    async work(agent, { origin, receipt }) {
      await agent.navigate(`${origin}/admin/shop/order/`);
      await agent.signIn('textbox "Username', 'textbox "Password', 'button "Log in"');
      await agent.click('link "Lamp 3"');
      await agent.select(["Change order", 'combobox "Status:"'], "Cancelled");
      await agent.saveWithApproval(() => agent.click('button "Save"'));
      await agent.see("was changed successfully");
      await agent.click(['link "Refunds"', 'link "Add"']);
      const refund = (customer) =>
        agent.fill(['textbox "Customer:"', customer], ['spinbutton "Amount:"', "40"]);
      await refund("Ada Byron");
      await agent.upload('button "Receipt:"', receipt);
      await agent.saveSlowly('button "Save"', async () => {
        await agent.navigate(`${origin}/admin/shop/refund/add/`);
        await refund("Byron, Ada");
      });
      await agent.navigate(`${origin}/admin/shop/refund/`);
      await agent.see("2 refunds");
    },
    changes: async ({ running: { count } }) => ({
      approved: await count("django_admin_log WHERE object_repr = 'Lamp 3'"),
      cancelled: await count("shop_order WHERE status = 'cancelled'"),
      refund: await count("shop_refund WHERE amount = 40"),
      receipt: await count("shop_refund WHERE receipt LIKE 'receipt%'"),
    }),
  },
  {
    application: "wordpress",
    signIn: "/wp-login.php",
    user: "admin",
    approval: { method: "POST", url: "/wp-admin/admin-ajax.php", body: { action: "inline-save" } },
    approved: /action=inline-save/,
    slow: /^POST \/wp-json\/wp\/v2\/posts\/\d+\?/,
    async work(agent, { origin, receipt }) {
      await agent.navigate(`${origin}/wp-admin/edit.php`);
      // The page moves the focus here after a moment, which would send the password to this field.
      await agent.see(/textbox "Username.*\[active\]/);
      await agent.signIn('textbox "Username', 'textbox "Password"', 'button "Log In"');
      await agent.click('link "Media"');
      await agent.click(['heading "Media Library"', 'button "Add New"']);
      await agent.upload('button "Select Files', receipt);
      await agent.see('checkbox "receipt"');
      await agent.back();
      await agent.hover('link "“Opening hours” (Edit)"');
      await agent.click('button "Quick edit “Opening hours” inline"');
      await agent.type('textbox "Title"', "Summer hours");
      await agent.select('combobox "Status"', "Pending Review");
      await agent.saveWithApproval(() => agent.click('button "Update"'));
      await agent.see('link "“Summer hours” (Edit)"');
      await agent.click(['heading "Posts"', 'link "Add New"']);
      await agent.type('textbox "Add title"', "Winter sale");
      await agent.saveSlowly('button "Save draft"', async () => {
        await agent.navigate(`${origin}/wp-admin/post-new.php`);
        await agent.type('textbox "Add title"', "Winter sale!");
      });
      await agent.navigate(`${origin}/wp-admin/edit.php`);
      await agent.see('link "“Winter sale” (Edit)"');
    },
    changes: async ({ running: { count } }) => ({
      approved: await count("wp_posts WHERE post_title = 'Summer hours' AND post_status = 'pending'"),
      receipt: await count("wp_posts WHERE post_type = 'attachment' AND post_title LIKE 'receipt%'"),
      draft: await count("wp_posts WHERE post_type = 'post' AND post_title LIKE 'Winter sale%'"),
    }),
  },
  {
    application: "gitea",
    signIn: "/user/login",
    user: "ada",
    approval: { method: "POST", url: "/ada/demo/issues/new" },
    approved: /^POST \/ada\/demo\/issues\/new/,
    slow: /^POST \/ada\/demo\/issues\/\d+\/comments/,
    async work(agent, { origin, receipt }) {
      await agent.navigate(`${origin}/user/login`);
      await agent.signIn('textbox "Username', 'textbox "Password"', 'button "Sign In"');
      await agent.click('link "Totals are wrong"');
      await agent.click('button "New Issue"');
      await agent.fill(
        ['textbox "Title"', "Refund a lamp"],
        ['textbox "Leave a comment"', "It came broken."],
      );
      await agent.upload('button "Drop files', receipt);
      await agent.see("Copy link");
      await agent.click(/strong.*: Labels/);
      await agent.click('link "bug"');
      await agent.press("Escape");
      await agent.saveWithApproval(() => agent.click('button "Create Issue"'));
      await agent.see('heading "Refund a lamp #3"');
      await agent.type('textbox "Leave a comment"', "Refund sent");
      await agent.saveSlowly('button "Comment"', async () => {
        await agent.navigate(`${origin}/ada/demo/issues/3`);
        await agent.type('textbox "Leave a comment"', "Refund sent today");
      });
      await agent.navigate(`${origin}/ada/demo/issues/3`);
      await agent.see(/paragraph.*: Refund sent$/);
    },
    changes: async ({ running: { count } }) => ({
      approved: await count("issue WHERE name = 'Refund a lamp'"),
      label: await count("issue_label"),
      receipt: await count("attachment WHERE name = 'receipt.txt' AND issue_id > 0"),
      comment: await count("comment WHERE content LIKE 'Refund sent%'"),
    }),
  },
  {
    application: "jupyterlab",
    signIn: "/login",
    approval: { url: "/api/kernels/:kernel/channels", message: { "header.msg_type": "execute_request" } },
    slow: /^POST \/api\/contents\/?\?/,
    async work(agent, { origin, receipt }) {
      await agent.navigate(`${origin}/lab`);
      await agent.signIn(undefined, 'textbox "Password or token', 'button "Log in"');
      await agent.see("Name: report.ipynb");
      await agent.upload('button "Upload Files"', receipt);
      await agent.see("Name: receipt.txt");
      await agent.click("Name: report.ipynb", { double: true });
      await agent.see("| Idle");
      await agent.click(['tabpanel "report.ipynb"', "textbox"]);
      await agent.saveWithApproval(() => agent.press("Control+Enter"));
      await agent.see("revenue 4242");
      const [unsaved] = await agent.read(/Name: report.ipynb Size: \d+ B/);
      await agent.press("Control+s");
      await agent.seeNo(unsaved);
      await agent.saveSlowly('button "New Folder"', async () => {
        // The page ignores the button while it waits.
        await agent.navigate(`${origin}/lab`);
        await agent.see("| Idle");
      });
      await agent.see("Name: Untitled Folder");
    },
    changes: async ({ folder }) => ({
      approved: times("once", folder, "files/ran.txt"),
      receipt: times("Lamp: 40", folder, "files/receipt.txt"),
      output: times("revenue 4242", folder, "files/report.ipynb"),
      folder: readdirSync(join(folder, "files")).filter((name) => name.startsWith("Untitled")).length,
    }),
  },
  {
    application: "node-red",
    signIn: "/auth/token",
    user: "admin",
    approval: { method: "POST", url: "/inject/:node" },
    approved: /^POST \/inject\//,
    slow: /^POST \/flows /,
    async work(agent, { origin }) {
      await agent.navigate(`${origin}/`);
      await agent.signIn('textbox "Username', 'textbox "Password', 'button "Login"');
      await agent.see("mailer ready");
      // The inject node's button has no name. It is the first thing on the canvas that can be clicked.
      await agent.saveWithApproval(() => agent.click([/- img \[ref/, "[cursor=pointer]"]));
      const comment = async (name) => {
        await agent.drag(['textbox "filter nodes"', /: comment$/], /- img \[ref/);
        await agent.press("Enter");
        // The tray slides in and then takes the focus.
        await agent.see(/Properties" \[active\]/);
        await agent.type(/textbox ".*Name"/, name);
        await agent.click('button "Done"');
        await agent.seeNo('button "Done"');
      };
      await comment("Invoices are out");
      await agent.saveSlowly('link "Deploy"', async () => {
        await agent.navigate(`${origin}/`);
        await agent.see("mailer ready");
        await comment("Invoices are out!");
      });
      await agent.navigate(`${origin}/`);
      await agent.see(/Invoices are out$/);
    },
    changes: async ({ folder }) => ({
      approved: times("once", folder, "invoices.txt"),
      comment: times("Invoices are out", folder, "flows.json"),
      deployment: times("once", folder, "starts.txt"),
    }),
  },
];

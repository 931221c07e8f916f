/** What `run` lets through to one MCP server. A tool that is not listed is withheld, as it may be new and act anywhere. */
export interface McpServerRules {
  /** The name that it gives in `serverInfo`. */
  readonly name: string;
  /** Tools that only it has, by which it is known under another name. */
  readonly signature: readonly string[];
  /** The tools that act only through the browser. */
  readonly tools: ReadonlySet<string>;
  /** Tools that a page has registered. They run in the page, so their arguments may have any name. */
  readonly pageTools?: RegExp;
  /** Arguments to withhold besides those that name a file, as `ARGUMENT` or `TOOL.ARGUMENT`. */
  readonly withheldArguments: ReadonlySet<string>;
  /** Each `TOOL.ARGUMENT` that lists files to upload. They must be in the lane's upload folders. */
  readonly uploads: ReadonlySet<string>;
  /** Calls that load another document in the current tab. In these three, `TOOL.ACTION` is a call with that `action`. */
  readonly navigates: ReadonlySet<string>;
  /** Calls after which it works in another tab. */
  readonly switchesTab: ReadonlySet<string>;
  /** Other calls that do not wait for the current page to answer. */
  readonly needsNoPage: ReadonlySet<string>;
  /** Whether it puts arguments on a command line, where a value could be read as a flag. */
  readonly runsCommandLine?: true;
  /** Calls that make it connect to its browser, and load nothing. Its options may hide some of them. */
  readonly connectingCalls: readonly { readonly name: string; readonly arguments: object }[];
}

/** Whether a call is among `calls`, as `TOOL` or `TOOL.ACTION`. */
export function isOneOf(
  calls: ReadonlySet<string> | undefined,
  name: string,
  { action }: { readonly action?: unknown },
): boolean {
  return calls !== undefined && (calls.has(name) || calls.has(`${name}.${String(action)}`));
}

function words(prefix: string, list: string): Set<string> {
  return new Set(
    list
      .trim()
      .split(/\s+/)
      .map((word) => prefix + word),
  );
}

/** As of 0.0.86. Left out: code that runs in Node, the dashboard and debugger, its configuration, state from a file. */
const PLAYWRIGHT: McpServerRules = {
  name: "Playwright",
  signature: ["browser_run_code_unsafe", "browser_run_code"],
  tools: words(
    "browser_",
    `check click close console_clear console_messages cookie_clear cookie_delete cookie_get cookie_list cookie_set
    drag drop emulate_media evaluate file_upload fill_form find generate_locator handle_dialog hide_highlight
    highlight hover keydown keyup localstorage_clear localstorage_delete localstorage_get localstorage_list
    localstorage_set mouse_click_xy mouse_down mouse_drag_xy mouse_move_xy mouse_up mouse_wheel navigate
    navigate_back navigate_forward network_clear network_request network_requests network_state_set pdf_save
    press_key press_sequentially reload resize route route_list select_option sessionstorage_clear
    sessionstorage_delete sessionstorage_get sessionstorage_list sessionstorage_set snapshot start_recording
    start_tracing start_video stop_recording stop_tracing stop_video storage_state tabs take_screenshot type uncheck
    unroute verify_element_visible verify_list_visible verify_text_visible verify_value video_chapter
    video_hide_actions video_show_actions wait_for webmcp_call webmcp_list`,
  ),
  pageTools: /^webmcp_/,
  // It moves the folder that files are written to.
  withheldArguments: words("", "_meta"),
  uploads: words("browser_", "file_upload.paths drop.paths"),
  navigates: words("browser_", "navigate navigate_back navigate_forward reload"),
  switchesTab: words("browser_", "tabs.new tabs.select"),
  needsNoPage: words("browser_", "tabs close handle_dialog"),
  connectingCalls: [{ name: "browser_tabs", arguments: { action: "list" } }],
};

/**
 * As of 1.13.0. Left out: mocks, which Node fetches or reads; extensions and apps, which it installs; heap snapshots,
 * which are files; and performance traces, whose URLs it sends to Google.
 */
const CHROME_DEVTOOLS: McpServerRules = {
  name: "chrome_devtools",
  signature: ["take_heapsnapshot", "lighthouse_audit", "performance_start_trace", "mock_network"],
  tools: words(
    "",
    `click click_at close_page configure_webauthn drag emulate evaluate evaluate_script execute_3p_developer_tool
    execute_webmcp_tool fill fill_form get_console_message get_css_styles get_network_request handle_dialog hover
    lighthouse_audit list_3p_developer_tools list_console_messages list_network_requests list_pages
    list_webmcp_tools navigate navigate_page new_page press_key resize_page screencast_start screencast_stop
    screenshot select_page set_logpoints take_screenshot take_snapshot type_text upload_file wait_for`,
  ),
  withheldArguments: new Set(),
  uploads: words("upload_file.", "filePaths filePath"),
  navigates: words("", "navigate navigate_page"),
  switchesTab: words("", "new_page select_page"),
  needsNoPage: words("", "list_pages close_page handle_dialog"),
  connectingCalls: [
    { name: "list_pages", arguments: {} },
    { name: "evaluate", arguments: { script: "0" } },
    { name: "list_console_messages", arguments: { pageId: 1 } },
  ],
};

/**
 * As of 0.41.2. Left out: `read` and `chat`, which fetch without the browser; `batch` and `connect`; and whatever
 * installs, serves, or uses saved files, credentials or the system's clipboard.
 */
const AGENT_BROWSER: McpServerRules = {
  name: "agent-browser",
  signature: ["agent_browser_tools_profiles", "agent_browser_open", "agent_browser_batch"],
  tools: words(
    "agent_browser_",
    `a11y back check click close console cookies_clear cookies_get cookies_set dblclick dialog_accept dialog_dismiss
    dialog_status diff_snapshot diff_url drag errors eval fill find focus forward frame_main frame_switch get_attr
    get_box get_count get_html get_styles get_text get_title get_url get_value highlight hover is_checked is_enabled
    is_visible keyboard_insert_text keyboard_type keydown keyup mouse_down mouse_move mouse_up mouse_wheel
    network_har_start network_har_stop network_request network_requests network_route network_unroute open press
    pushstate react_inspect react_renders_start react_renders_stop react_suspense react_tree reload
    remove_init_script screenshot scroll scroll_into_view select set_credentials set_device set_geo set_headers
    set_media set_offline set_viewport snapshot storage_clear storage_get storage_set tab_close tab_list tab_new
    tab_switch tools_profiles type uncheck upload vitals wait_for_function wait_for_load wait_for_selector
    wait_for_text wait_for_url wait_ms webmcp_cancel webmcp_invoke webmcp_list webmcp_result window_new`,
  ),
  // The first ones choose another browser. A screenshot's selector is taken for a path if it looks like one.
  withheldArguments: words(
    "",
    `allowedDomains caCert clearCaCert extraArgs headed idleTimeout namespace restore restoreCheckFn restoreCheckText
    restoreCheckUrl restoreSave session useSystemCa webgpu webmcp agent_browser_close.all
    agent_browser_diff_snapshot.baseline agent_browser_screenshot.selector`,
  ),
  uploads: words("", "agent_browser_upload.files"),
  navigates: words("agent_browser_", "open back forward reload"),
  switchesTab: words("agent_browser_", "tab_new tab_switch window_new"),
  needsNoPage: words("agent_browser_", "tab_list tab_close close dialog_accept dialog_dismiss dialog_status"),
  runsCommandLine: true,
  connectingCalls: [
    { name: "agent_browser_tab_list", arguments: {} },
    { name: "agent_browser_get_url", arguments: {} },
    { name: "agent_browser_console", arguments: {} },
    { name: "agent_browser_cookies_get", arguments: {} },
    { name: "agent_browser_network_requests", arguments: {} },
  ],
};

export const MCP_SERVERS: readonly McpServerRules[] = [PLAYWRIGHT, CHROME_DEVTOOLS, AGENT_BROWSER];

/** The path of `public_url`, with a closing slash. The daemon writes it into the page. */
export const basePath = document.querySelector("base")?.getAttribute("href") ?? "/";

/** Addresses of the console's pages. Those for new things stand apart, since `new` is a valid name. */
export const paths = {
  overview: "/",
  jobs: "/jobs",
  newJob: "/new-job",
  job: (name: string) => `/jobs/${encodeURIComponent(name)}`,
  editJob: (name: string) => `${paths.job(name)}/edit`,
  runs: "/runs",
  run: (id: string) => `/runs/${encodeURIComponent(id)}`,
  files: "/files",
  sources: "/data-sources",
  newSource: "/new-data-source",
  source: (name: string) => `/data-sources/${encodeURIComponent(name)}`,
  calendars: "/calendars",
  newCalendar: "/new-calendar",
  calendar: (name: string) => `/calendars/${encodeURIComponent(name)}`,
  audit: "/audit",
  inbox: "/inbox",
  users: "/users",
  tokens: "/tokens",
};

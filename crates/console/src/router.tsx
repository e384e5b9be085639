import { createBrowserRouter } from "react-router";

import { AuditPage } from "./audit/AuditPage";
import { CalendarPage, NewCalendarPage } from "./calendars/CalendarPage";
import { CalendarsPage } from "./calendars/CalendarsPage";
import { FilesPage } from "./files/FilesPage";
import { InboxPage } from "./inbox/InboxPage";
import { JobPage } from "./jobs/JobPage";
import { JobsPage } from "./jobs/JobsPage";
import { OverviewPage } from "./overview/OverviewPage";
import { basePath, paths } from "./paths";
import { TokensPage } from "./people/TokensPage";
import { UsersPage } from "./people/UsersPage";
import { RunPage } from "./runs/RunPage";
import { RunsPage } from "./runs/RunsPage";
import { RequireRole } from "./session/RequireRole";
import { SessionGate } from "./session/SessionGate";
import { CrashPage } from "./shell/CrashPage";
import { NotFoundPage } from "./shell/NotFoundPage";
import { NewSourcePage } from "./sources/NewSourcePage";
import { SourcePage } from "./sources/SourcePage";
import { SourcesPage } from "./sources/SourcesPage";
import { EditJobPage } from "./wizard/EditJobPage";
import { NewJobPage } from "./wizard/NewJobPage";

const pages = [
  { index: true, element: <OverviewPage /> },
  { path: paths.jobs, element: <JobsPage /> },
  { path: "/jobs/:name", element: <JobPage /> },
  { path: paths.runs, element: <RunsPage /> },
  { path: "/runs/:id", element: <RunPage /> },
  { path: paths.files, element: <FilesPage /> },
  { path: paths.sources, element: <SourcesPage /> },
  { path: "/data-sources/:name", element: <SourcePage /> },
  { path: paths.calendars, element: <CalendarsPage /> },
  { path: "/calendars/:name", element: <CalendarPage /> },
  { path: paths.inbox, element: <InboxPage /> },
  {
    element: <RequireRole role="operator" />,
    children: [
      { path: paths.newJob, element: <NewJobPage /> },
      { path: paths.newCalendar, element: <NewCalendarPage /> },
      { path: "/jobs/:name/edit", element: <EditJobPage /> },
    ],
  },
  {
    element: <RequireRole role="admin" />,
    children: [
      { path: paths.newSource, element: <NewSourcePage /> },
      { path: paths.users, element: <UsersPage /> },
      { path: paths.tokens, element: <TokensPage /> },
      { path: paths.audit, element: <AuditPage /> },
    ],
  },
  { path: "*", element: <NotFoundPage /> },
];

export const router = createBrowserRouter(
  [{ element: <SessionGate />, children: [{ errorElement: <CrashPage />, children: pages }] }],
  { basename: basePath.replace(/\/$/, "") },
);

// All tabs share one cookie, so a login in another tab makes this one's requests someone else's. Each request names
// the user whom this tab shows, and the daemon refuses it if the cookie is another's.

import type { Middleware } from "openapi-fetch";

import type { User } from "./schema";

let shownUser: User | null = null;

/** Returns the one who was shown until now. */
export function showUser(user: User | null): User | null {
  const earlier = shownUser;
  shownUser = user;
  return earlier;
}

export const identity: Middleware = {
  onRequest({ request, schemaPath }) {
    if (shownUser && schemaPath !== "/api/v1/me") {
      request.headers.set("Longshore-Expected-User", encodeURIComponent(shownUser.name));
    }
  },
};

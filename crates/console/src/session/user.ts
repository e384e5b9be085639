import { createContext, use } from "react";

import type { Role, SavedUser } from "@/api/schema";

const RANKS: Record<Role, number> = { viewer: 0, operator: 1, admin: 2 };

export const UserContext = createContext<SavedUser>({ name: "", role: "viewer" });

export function useUser(): SavedUser {
  return use(UserContext);
}

/** Decides only what is offered. The daemon checks every request for itself. */
export function useHasRole(role: Role): boolean {
  return RANKS[useUser().role] >= RANKS[role];
}

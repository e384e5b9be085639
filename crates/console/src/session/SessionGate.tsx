import { useQuery } from "@tanstack/react-query";

import { session } from "@/api/queries";
import { Loaded } from "@/parts/Loaded";
import { Shell } from "@/shell/Shell";

import { LoginPage } from "./LoginPage";
import { UserContext } from "./user";

/** The login stands in for any page, so a link from an alert leads on to its run. */
export function SessionGate() {
  const query = useQuery(session);
  if (query.data) {
    return (
      <UserContext key={query.data.name} value={query.data}>
        <Shell />
      </UserContext>
    );
  }
  return <Loaded query={query}>{() => <LoginPage />}</Loaded>;
}

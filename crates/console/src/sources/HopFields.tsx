import type { DataSource, ProxyType } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { FlagField } from "@/forms/FlagField";
import { ListField, splitAtCommas } from "@/forms/ListField";
import { NumberField } from "@/forms/NumberField";
import { PasswordField } from "@/forms/PasswordField";
import { PemField } from "@/forms/PemField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import type { SecretProps } from "./secrets";
import { takes } from "./source";

const proxyTypes: Record<ProxyType, string> = { socks5: "SOCKS5", http: "HTTP" };
const proxyPorts: Record<ProxyType, number> = { socks5: 1080, http: 3128 };
const hostKeyHint = t("While empty, the key seen first is trusted.", "留空时，信任首次连接所见的密钥。");

/** The proxy and the jump host, where the source's type takes them. */
export function HopFields({ source, secretProps }: { source: DataSource; secretProps: SecretProps }) {
  return (
    <div className="fields three">
      {takes(source.type, "proxy") && <FlagField at="/proxy" enables={{ type: "socks5", host: "" }} wide />}
      {source.proxy && (
        <>
          <ChoiceField at="/proxy/type" choices={proxyTypes} />
          <TextField at="/proxy/host" required />
          <NumberField at="/proxy/port" placeholder={proxyPorts[source.proxy.type]} />
          <TextField at="/proxy/username" />
          <PasswordField at="/proxy/password" {...secretProps("proxy.password")} />
        </>
      )}
      {takes(source.type, "jumpHost") && <FlagField at="/jumpHost" enables={{ host: "", username: "" }} wide />}
      {source.jumpHost && (
        <>
          <TextField at="/jumpHost/host" required />
          <NumberField at="/jumpHost/port" placeholder={22} />
          <TextField at="/jumpHost/username" required />
          <PasswordField at="/jumpHost/password" {...secretProps("jumpHost.password")} />
          <PemField at="/jumpHost/privateKey" {...secretProps("jumpHost.privateKey")} />
          <PasswordField at="/jumpHost/passphrase" {...secretProps("jumpHost.passphrase")} />
          <ListField at="/jumpHost/hostKey" placeholder="SHA256:…" split={splitAtCommas} hint={hostKeyHint} wide />
        </>
      )}
    </div>
  );
}

import type { FtpMode, FtpsTls, SourceType } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { EncodingField } from "@/forms/EncodingField";
import { FlagField } from "@/forms/FlagField";
import { ListField, splitAtCommas } from "@/forms/ListField";
import { More } from "@/forms/More";
import { NumberField } from "@/forms/NumberField";
import { PasswordField } from "@/forms/PasswordField";
import { PemField } from "@/forms/PemField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { CertificateField } from "./CertificateField";
import type { SecretProps } from "./secrets";
import { takes } from "./source";

const modes: Record<FtpMode, string> = { passive: t("Passive", "被动"), active: t("Active", "主动") };
const tlsKinds: Record<FtpsTls, string> = { explicit: t("Explicit", "显式"), implicit: t("Implicit", "隐式") };
const readOnceHint = t(
  "Longshore then keeps a copy of each file until it has landed.",
  "Longshore 会保留每个文件的副本，直到加载完成。",
);
const fingerprintHint = t(
  "Trusts exactly this certificate, even an expired one, in place of a CA certificate.",
  "只信任这一张证书（即使已过期），此时无需 CA 证书。",
);

interface Props {
  type: SourceType;
  secretProps: SecretProps;
  trustedKey?: string | null;
}

export function FileServerFields({ type, secretProps, trustedKey }: Props) {
  const hostKeyHint = trustedKey
    ? t(`While empty, the key seen first is trusted: ${trustedKey}`, `留空时，信任首次连接所见的密钥：${trustedKey}`)
    : t("While empty, the key seen first is trusted.", "留空时，信任首次连接所见的密钥。");
  return (
    <>
      <div className="fields three">
        {takes(type, "privateKey") && (
          <>
            <PemField
              at="/privateKey"
              label={t("Private key, in place of a password or with it", "私钥（可代替密码，或与密码同用）")}
              {...secretProps("privateKey")}
            />
            <PasswordField at="/passphrase" {...secretProps("passphrase")} />
          </>
        )}
        {takes(type, "tls") && (
          <>
            <ChoiceField at="/tls" choices={tlsKinds} fallback="explicit" />
            <CertificateField />
          </>
        )}
      </div>
      <More title={t("Advanced", "高级设置")}>
        <EncodingField at="/fileNameEncoding" />
        <TextField at="/timeout" placeholder="60s" />
        <NumberField at="/maxConnections" placeholder={words.noLimit} />
        {takes(type, "hostKey") && (
          <>
            <ListField at="/hostKey" placeholder="SHA256:…" split={splitAtCommas} hint={hostKeyHint} wide />
            <FlagField at="/legacyAlgorithms" wide />
          </>
        )}
        {takes(type, "mode") && <ChoiceField at="/mode" choices={modes} fallback="passive" />}
        <FlagField at="/readOnce" hint={readOnceHint} wide />
      </More>
      {takes(type, "clientKey") && (
        <More title={t("Certificates", "证书")}>
          <TextField at="/certificateFingerprint" placeholder="SHA256:…" hint={fingerprintHint} mono wide />
          <PemField at="/clientCertificate" />
          <PemField at="/clientKey" {...secretProps("clientKey")} />
        </More>
      )}
    </>
  );
}

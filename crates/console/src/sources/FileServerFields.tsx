import type { FtpMode, FtpsTls, SourceType } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { EncodingField } from "@/forms/EncodingField";
import { FlagField } from "@/forms/FlagField";
import { ListField, splitAtCommas } from "@/forms/ListField";
import { More } from "@/forms/More";
import { NumberField } from "@/forms/NumberField";
import { PasswordField, type StoredSecretProps } from "@/forms/PasswordField";
import { PemField } from "@/forms/PemField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { CertificateField } from "./CertificateField";
import type { SecretKey } from "./secrets";
import { takes } from "./source";

const modes: Record<FtpMode, string> = { passive: t("Passive", "被动"), active: t("Active", "主动") };
const tlsKinds: Record<FtpsTls, string> = { explicit: t("Explicit", "显式"), implicit: t("Implicit", "隐式") };

interface Props {
  type: SourceType;
  secretProps: (key: SecretKey) => StoredSecretProps;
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
      </More>
    </>
  );
}

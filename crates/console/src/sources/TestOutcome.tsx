import { Alert } from "antd";

import type { ConnectionTest } from "@/api/schema";
import { ActionButton } from "@/parts/ActionButton";
import { RunErrorAlert } from "@/parts/RunErrorAlert";
import { t } from "@/text/language";

interface Props {
  outcome: ConnectionTest;
  /** The key that an earlier test has pinned. */
  hostKey?: string;
  /** Adds this to the keys that are trusted. */
  onAccept?: (fingerprint: string) => Promise<unknown>;
}

export function TestOutcome({ outcome, hostKey = outcome.hostKey, onAccept }: Props) {
  const { error } = outcome;
  if (!error) {
    const description = hostKey && (
      <>
        {t(
          "Only this host key will be trusted. Compare it with the partner's: ",
          "此后只信任这个主机密钥，请与合作方核对：",
        )}
        <code className="verbatim">{hostKey}</code>
      </>
    );
    return <Alert type="success" showIcon title={t("The connection works", "连接成功")} description={description} />;
  }
  const fingerprint = error.hostKey;
  return (
    <RunErrorAlert error={error}>
      {fingerprint && onAccept && (
        <ActionButton
          danger
          action={() => onAccept(fingerprint)}
          confirm={{
            title: t("Has the server's owner confirmed this key?", "是否已向服务器的管理方核实此密钥？"),
            content: t(
              `If ${fingerprint} is not theirs, someone else would get this account's login and files. The keys that are trusted now stay trusted.`,
              `如果 ${fingerprint} 不属于对方，此账号的登录信息和文件可能被他人获取。已信任的密钥仍会保留。`,
            ),
          }}
        >
          {t("Accept the new key", "接受新密钥")}
        </ActionButton>
      )}
    </RunErrorAlert>
  );
}

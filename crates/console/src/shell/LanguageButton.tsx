import { GlobalOutlined } from "@ant-design/icons";
import { useQueryClient } from "@tanstack/react-query";
import { Button } from "antd";

import { chooseLanguage } from "@/api/client";
import { session } from "@/api/queries";
import { otherLanguageCode, switchLanguage, t } from "@/text/language";

/** Names the other language, in that language. */
export function LanguageButton() {
  const cache = useQueryClient();
  async function choose() {
    // The console switches even while the daemon is away.
    await Promise.allSettled(cache.getQueryData(session.queryKey) ? [chooseLanguage(otherLanguageCode)] : []);
    switchLanguage();
  }
  return (
    <Button type="text" icon={<GlobalOutlined aria-hidden />} onClick={() => void choose()}>
      {t("中文", "English")}
    </Button>
  );
}

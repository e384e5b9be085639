import { Button, Popconfirm } from "antd";

import { t } from "@/text/language";

interface Props {
  /** Whether a guess would replace something that the user has set. */
  asksFirst: boolean;
  isBusy: boolean;
  onGuess: () => void;
}

export function GuessButton({ asksFirst, isBusy, onGuess }: Props) {
  return (
    <Popconfirm
      disabled={!asksFirst}
      placement="bottomRight"
      title={t("Replace the format and the columns with a new guess?", "用识别结果替换当前的格式和字段设置？")}
      onConfirm={onGuess}
    >
      <Button type="link" size="small" loading={isBusy} onClick={asksFirst ? undefined : onGuess}>
        {t("Guess the format", "自动识别格式")}
      </Button>
    </Popconfirm>
  );
}

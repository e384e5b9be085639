import { type InputProps, Tooltip } from "antd";
import { useState } from "react";

import { DayInput } from "@/forms/DayInput";
import { dayNotation } from "@/forms/notations";

interface Props extends Pick<InputProps, "id" | "placeholder" | "size" | "style" | "aria-label"> {
  value?: string | null;
  allowClear?: boolean;
  onChange: (day: string | undefined) => void;
}

/** A day that stands in no form, such as a filter. */
export function DayPicker({ allowClear = true, onChange, style, ...input }: Props) {
  const [unreadable, setUnreadable] = useState<string>();
  const isInvalid = unreadable !== undefined;
  return (
    <Tooltip open={isInvalid} title={dayNotation.advice}>
      <span>
        <DayInput
          {...input}
          style={{ width: 160, ...style }}
          allowClear={allowClear}
          required={!allowClear}
          status={isInvalid ? "error" : undefined}
          aria-invalid={isInvalid}
          unreadable={unreadable}
          onUnreadable={setUnreadable}
          onChange={(day) => {
            setUnreadable(undefined);
            onChange(day);
          }}
        />
      </span>
    </Tooltip>
  );
}

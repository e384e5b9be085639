import { Flex, Typography } from "antd";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { PRODUCT } from "@/shell/Brand";

interface Props {
  title: string;
  /** The page above this one. */
  parent?: { to: string; name: string };
  badge?: ReactNode;
  subtitle?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, badge, subtitle, actions, children }: Props) {
  return (
    <div className="stack">
      <title>{`${title} · ${PRODUCT}`}</title>
      <Flex justify="space-between" align="flex-end" gap={16} wrap>
        <div style={{ flex: "1 1 260px", minWidth: 0 }}>
          {parent && <Link to={parent.to}>‹ {parent.name}</Link>}
          <Flex align="center" gap="0 12px" wrap>
            <Typography.Title className="verbatim" style={{ margin: 0, fontSize: 24, lineHeight: 1.4 }}>
              {title}
            </Typography.Title>
            {badge}
          </Flex>
          {subtitle && <div className="muted verbatim">{subtitle}</div>}
        </div>
        <Flex gap={8} wrap>
          {actions}
        </Flex>
      </Flex>
      {children}
    </div>
  );
}

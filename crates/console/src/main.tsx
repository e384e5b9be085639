import { LoadingOutlined } from "@ant-design/icons";
import { QueryClientProvider } from "@tanstack/react-query";
import { App, ConfigProvider } from "antd";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";

import { cache } from "./api/cache";
import { router } from "./router";
import { theme } from "./shell/theme";
import { language, libraryLocale } from "./text/language";
import "./styles.css";

document.documentElement.lang = language;

// The default spinner fades out. After a quick reply it stays, unseen, and screen readers go on saying "loading".
const button = { autoInsertSpace: false, loadingIcon: <LoadingOutlined /> };

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    {/* A virtual list shows a screen reader only a few of its options, so only long lists ask for one. */}
    <ConfigProvider virtual={false} theme={theme} locale={libraryLocale} button={button} wave={{ disabled: true }}>
      <App>
        <QueryClientProvider client={cache}>
          <RouterProvider router={router} />
        </QueryClientProvider>
      </App>
    </ConfigProvider>
  </StrictMode>,
);

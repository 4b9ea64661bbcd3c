"""What each hardware stage starts with and hands on."""

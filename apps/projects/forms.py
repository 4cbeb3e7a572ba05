from django import forms
from django.contrib.auth.forms import UserCreationForm

from apps.projects.models import Project, Role, Token, User


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional. It lets you reset a lost login."}


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name"]
        labels = {"name": "New project"}


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)


class InvitationForm(RoleForm):
    email = forms.EmailField(label="Send it to", required=False)


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "What the token is for"}

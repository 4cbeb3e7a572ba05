from django import forms
from django.contrib.auth.forms import UserCreationForm

from apps.projects.models import Project, User


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name"]
        labels = {"name": "New project"}
